//! s07_binding/watch
