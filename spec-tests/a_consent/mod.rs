//! a_consent
