fn main() {
    conformkit_codegen::Generator::suite_from_env("STRUCTURED_FIELDS_SUITE")
        .preset("structured-fields")
        .lock_only()
        .build();
}
