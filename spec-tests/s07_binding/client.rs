//! s07_binding/client
