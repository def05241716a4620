//! Stands in for `linux_strays.rs` where processes that leave their group cannot be adopted.

/// Does nothing on this system.
pub struct Strays;

impl Strays {
    /// Adopts nothing on this system.
    pub fn adopt() -> Self {
        Self
    }
}
