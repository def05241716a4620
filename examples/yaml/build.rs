fn main() {
    conformkit_codegen::Generator::suite_from_env("YAML_SUITE").preset("yaml").lock_only().build();
}
