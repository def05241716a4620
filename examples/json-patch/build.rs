fn main() {
    conformkit_codegen::Generator::suite_from_env("JSON_PATCH_SUITE")
        .config("conformkit.toml")
        .test_per_case()
        .build();
}
