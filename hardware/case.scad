// The back of the reader head. It holds the camera and the buzzer. Print it as it lies.
include <include/dimensions.scad>

module case() {
    floor = case_back + wall;
    difference() {
        union() {
            difference() {
                outline(case_back, face_back);
                outline(floor, face_back + 1, inset = wall);
            }
            for (screw = case_screws) post(screw, diameter = 9, to_z = face_back);
            for (hole = camera_holes) post(hole, diameter = 4.4, to_z = -camera_depth);
            post(buzzer, diameter = buzzer_diameter + 4, to_z = floor + 6);
            at_each_pivot() translate([0, -7, 0]) cube([8, 14, face_back - case_back - 2]);
        }
        for (screw = case_screws)
            translate([screw.x, screw.y, case_back - 1]) cylinder(d = 3 + gap, h = 30);
        for (hole = camera_holes)
            translate([hole.x, hole.y, -camera_depth - 6]) cylinder(d = 1.7, h = 7);
        translate([buzzer.x, buzzer.y, floor]) cylinder(d = buzzer_diameter + gap, h = 7);
        translate([0, cable_height, case_back])
            cube([cable_slot.x, cable_slot.y, 3 * wall], center = true);
        translate(pivot) pivot_hole(2 * (half_width + wall) + 2);
        // A slot holds each pivot's lock nut, so that its bolt can be tightened from outside.
        at_each_pivot() translate([0.5, -(7 + gap) / 2, pivot.z - case_back - 5.2])
            cube([5 + gap, 7 + gap, 30]);
        // Notches in the underside let sound and water out.
        for (x = [-36, -30, -24, 30])
            translate([x - 1, bottom - wall - 1, face_back - 8]) cube([2, wall + 2, 9]);
    }
}

module at_each_pivot() {
    for (turn = [0, 180]) translate([0, pivot.y, case_back + 1]) rotate(turn)
        translate([-half_width - 0.5, 0, 0]) children();
}

module post(place, diameter, to_z) {
    translate([place.x, place.y, case_back + 1]) cylinder(d = diameter, h = to_z - case_back - 1);
}

case();
