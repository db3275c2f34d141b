//! A compiler whose work is counted.

use std::sync::atomic::{AtomicU64, Ordering};

use warpsmith_toolchains::{Compiled, SupportFile};

use super::{Compiler, Description};
use crate::Error;

/// Counts the compiles.
pub struct Metered {
    compiler: Box<dyn Compiler>,
    calls: AtomicU64,
}

impl Metered {
    pub fn new(compiler: Box<dyn Compiler>) -> Self {
        Self { compiler, calls: AtomicU64::new(0) }
    }

    pub fn calls(&self) -> u64 {
        self.calls.load(Ordering::Relaxed)
    }
}

impl Compiler for Metered {
    fn compile(&self, source: &str) -> Result<Compiled, Error> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        self.compiler.compile(source)
    }

    fn batch_size(&self) -> usize {
        self.compiler.batch_size()
    }

    fn description(&self) -> &Description {
        self.compiler.description()
    }

    fn check(&self) -> Result<(), Error> {
        self.compiler.check()
    }

    fn accepts_all_cuda(&self) -> bool {
        self.compiler.accepts_all_cuda()
    }

    fn command(&self, is_portable: bool) -> String {
        self.compiler.command(is_portable)
    }

    fn support_files(&self) -> &[SupportFile] {
        self.compiler.support_files()
    }
}
