fn main() {
    conformkit_codegen::Generator::suite_from_env("JSONPATH_SUITE")
        .preset("jsonpath")
        .lock_only()
        .build();
}
