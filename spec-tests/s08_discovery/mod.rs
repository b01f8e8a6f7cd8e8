//! s08_discovery
