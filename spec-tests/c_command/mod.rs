//! c_command
