//! s09_rules/host
