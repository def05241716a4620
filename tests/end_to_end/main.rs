//! The program and the generated code, used as a user would use them.
#![cfg(feature = "cli")]

mod adapter_faults;
mod asking;
mod baseline_file;
mod baseline_ways;
mod checkers;
mod checking;
mod claims;
mod compiled;
mod describing;
mod drift;
mod exact_types;
mod exploring;
mod generate;
mod green_means_green;
mod inferring;
mod init;
mod judges;
mod languages;
mod limits;
mod model_check;
mod outputs;
mod presets;
mod published_schemas;
mod random_schemas;
mod released;
mod reports;
mod running;
mod served;
mod shared_build;
mod slips;
mod support;
mod test_crate;
mod type_settings;
mod upstream;
mod user_crate;
