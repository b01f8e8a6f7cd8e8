//! s09_rules/provider
