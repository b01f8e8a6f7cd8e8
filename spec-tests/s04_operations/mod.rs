//! s04_operations
