use std::process::ExitCode;

use mimalloc::MiMalloc;
use respcheck::structures::allocator::WordAligned;

#[global_allocator]
static ALLOCATOR: WordAligned<MiMalloc> = WordAligned(MiMalloc);

fn main() -> ExitCode {
    respcheck::internals::cli::main()
}
