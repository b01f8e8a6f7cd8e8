//! s07_binding/server
