fn main() {
    conformkit_codegen::build("..");
}
