//! Appendix A under load.
