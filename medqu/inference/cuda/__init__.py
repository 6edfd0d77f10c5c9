"""The GPU runtime: a static cache and CUDA graphs."""
