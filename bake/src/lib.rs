//! Bakes glTF scenes into streamable Farfield worlds
