//! Parallel loops, job graphs and background work for frame-rate programs
