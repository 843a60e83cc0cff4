"""The host in a visitor's own browser: Pyodide in a Web Worker, with NumPy alone."""
