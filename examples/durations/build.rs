fn main() {
    conformkit_codegen::Generator::suite("conformance")
        .settings("types.toml")
        .types_from("duration-types")
        .build();
}
