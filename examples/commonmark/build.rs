fn main() {
    conformkit_codegen::Generator::suite_from_env("COMMONMARK_SUITE")
        .config("conformkit.toml")
        .test_per_case()
        .build();
}
