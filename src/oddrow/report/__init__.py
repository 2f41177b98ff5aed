"""Pages that work offline. They render a plain summary and hold no score formula."""
