"""From cells to coordinates: scaling, gap filling, embedding and samples."""
