"""What every layer needs: array types, atomic writes, progress and the thread pool."""
