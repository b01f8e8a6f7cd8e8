//! Appendix C under load.
