//! The entry point of the `conformkit` program, whose code is in the library's `program` module.

/// Cases are made on one thread and freed on another, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    conformkit::program::main()
}
