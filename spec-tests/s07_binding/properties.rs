//! s07_binding/properties
