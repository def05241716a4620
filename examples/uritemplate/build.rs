fn main() {
    conformkit_codegen::Generator::suite_from_env("URITEMPLATE_SUITE")
        .config("conformkit.toml")
        .build();
}
