"""The pictures on the pages, as plain Plotly dictionaries."""
