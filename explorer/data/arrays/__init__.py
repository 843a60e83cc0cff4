"""Arrays, and the files that hold them: npy, npz, IDX, HDF5 and MATLAB."""
