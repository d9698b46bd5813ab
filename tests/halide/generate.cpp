// Compiles two profiled pipelines ahead of time, into the current folder, for halide_program.c.
#include <Halide.h>

using namespace Halide;

int main() {
    Target target = get_host_target().with_feature(Target::Profile);
    ImageParam input(Float(32), 2, "input");
    Var x("x"), y("y");

    // Parallel, with one heap allocation a run for each of the first two Funcs.
    Func curve("curve"), across("across"), down("down");
    curve(x, y) = pow(input(x, y), 2.2f);
    across(x, y) = curve(x, y) + curve(x + 1, y) + curve(x + 2, y);
    down(x, y) = across(x, y) + across(x, y + 1) + across(x, y + 2);
    curve.compute_root().parallel(y);
    across.compute_root().parallel(y);
    down.compile_to_object("blur.o", {input}, "blur", target);

    // Serial. It shares the first one's runtime, and so its profiler.
    Func root("root");
    root(x, y) = sqrt(input(x, y));
    root.compile_to_object("soften.o", {input}, "soften", target.with_feature(Target::NoRuntime));
}
