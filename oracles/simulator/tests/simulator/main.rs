//! The simulator as its callers see it. One binary, because each costs a link.

mod cases;
mod checks;
mod compiled;
mod device;
mod floats;
mod harness;
mod instrumentation;
mod integers;
mod parsing;
mod programs;
mod threads;
