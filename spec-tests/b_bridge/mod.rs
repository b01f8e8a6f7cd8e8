//! b_bridge
