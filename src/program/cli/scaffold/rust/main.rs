//! `cargo test` runs the suite in this process; the program is an adapter for `conformkit run`.

use conformkit::Reply;

conformkit::tests!(Calculator);

struct Calculator;

impl fixtures::Implementation for Calculator {
    fn divide(&mut self, input: fixtures::DivideInput) -> Reply {
        match input.dividend.checked_div(input.divisor) {
            Some(quotient) => Reply::output(quotient),
            None => Reply::error("division-by-zero", "the divisor is zero"),
        }
    }
}

fn main() -> std::io::Result<()> {
    fixtures::serve(Calculator)
}
