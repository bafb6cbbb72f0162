// The wall bracket, between whose arms the head tilts. Print it as it lies, with the wall at Z = 0.
include <include/dimensions.scad>

module bracket() {
    inside = half_width + wall + friction_washer;
    difference() {
        union() {
            translate([-inside - bracket_thickness, -bracket_height / 2, 0])
                cube([2 * (inside + bracket_thickness), bracket_height, bracket_thickness]);
            for (x = [inside, -inside - bracket_thickness]) translate([x, 0, 0]) arm();
        }
        translate([0, 0, pivot_to_wall]) pivot_hole(2 * (inside + bracket_thickness) + 2);
        translate([0, 0, -1]) linear_extrude(bracket_thickness + 2) {
            circle(d = wall_hole_diameter);
            for (screw = wall_screws) translate(screw) circle(d = wall_screw_diameter);
        }
    }
}

module arm() {
    hull() {
        translate([0, -bracket_height / 2, 0])
            cube([bracket_thickness, bracket_height, bracket_thickness]);
        translate([0, 0, pivot_to_wall]) rotate([0, 90, 0]) cylinder(r = 12, h = bracket_thickness);
    }
}

bracket();
