//! What a new user meets: a machine that lacks things, slips of the keyboard, closed pipes, Ctrl-C
//! and a driver that fails.

#![cfg(target_os = "linux")]

mod devices;
mod interruptions;
mod messages;
mod pipes;
mod setup;
mod support;
