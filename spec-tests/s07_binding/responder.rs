//! s07_binding/responder
