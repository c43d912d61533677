//! The Farfield programs: baker, viewer, demos and benchmarks
