//! World files, HLOD selection and streaming for Farfield, with no GPU or importer
