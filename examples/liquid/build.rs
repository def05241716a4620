fn main() {
    conformkit_codegen::Generator::suite_from_env("LIQUID_SUITE")
        .preset("liquid")
        .lock_only()
        .build();
}
