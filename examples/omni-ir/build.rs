fn main() {
    conformkit_codegen::Generator::suite_from_env("OMNI_IR_SUITE")
        .preset("omni-ir")
        .lock_only()
        .build();
}
