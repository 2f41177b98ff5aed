"""Numba loops over arrays, with one jit decorator and one thread pool."""
