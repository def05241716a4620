//! Only Linux can adopt the processes that leave the group of the child that started them.

/// It does nothing here.
pub struct Strays;

impl Strays {
    /// It adopts nothing here.
    pub fn adopt() -> Self {
        Self
    }
}
