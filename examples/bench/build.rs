fn main() {
    let generator =
        conformkit_codegen::Generator::suite_from_env("LIQUID_SUITE").preset("liquid").lock_only();
    generator.out("../liquid/generated").baseline("../liquid/conformkit-baseline.toml").build();
}
