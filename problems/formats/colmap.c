/* Reads a COLMAP sparse model, text or binary, from its folder. */
#include "common/memory.h"
#include "problems/formats/colmap_files.h"
#include "problems/formats/fields.h"
#include "problems/formats/formats.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* By COLMAP's numbers. Those with a size are supported. */
static const struct {
    const char *name;
    int size;
} lenses[] = {
    {"SIMPLE_PINHOLE", 3},
    {"PINHOLE", 4},
    {"SIMPLE_RADIAL", 4},
    {"RADIAL", 5},
    {"OPENCV", 8},
    {"OPENCV_FISHEYE", 0},
    {"FULL_OPENCV", 0},
    {"FOV", 0},
    {"SIMPLE_RADIAL_FISHEYE", 0},
    {"RADIAL_FISHEYE", 0},
    {"THIN_PRISM_FISHEYE", 0},
    {"RAD_TAN_THIN_PRISM_FISHEYE", 0},
};

/* Where the files' qw, qx, qy, qz, tx, ty, tz go in a pose. */
enum { POSE_SIZE = 7 };
static const int pose_order[POSE_SIZE] = {6, 3, 4, 5, 0, 1, 2};

/* A frame and its one image are printed apart, perhaps with few digits. */
static const double FRAME_SLACK = 1e-5;

typedef struct keypoint {
    double pixel[PL_PIXEL_SIZE];
    int64_t point_id; /* -1 if it has none, or once its track has named it */
} keypoint;

typedef struct reader {
    pl_fields fields;
    pl_graph *graph;
    pl_ids ids[PL_GROUPS];
    keypoint *keypoints;
    int64_t keypoint_count, unclaimed;
    int64_t *first_keypoint; /* of each image, and one past the last */
    int64_t value_room[PL_GROUPS], factor_room, kind_room, lens_room, keypoint_room, first_room;
} reader;

#define FAIL(self, ...)                                                                            \
    pl_fields_fail(&(self)->fields, pl_fields_place(&(self)->fields), __VA_ARGS__)

static int64_t add_variable(reader *self, pl_group_id group, int bytes, const char *what)
{
    if (self->ids[group].count == PL_MAX_DIMENSION)
        FAIL(self, "a model is limited to %" PRId64 " of these", PL_MAX_DIMENSION);
    int64_t id = pl_fields_integer(&self->fields, bytes, what);
    pl_ids_add(&self->ids[group], id, pl_fields_place(&self->fields));
    return pl_append_variable(self->graph, group, &self->value_room[group]);
}

static void read_value(reader *self, pl_group_id group, int64_t index, int k, const char *what)
{
    int64_t entry = index * pl_variable_size(PL_COLMAP_SCENE, group) + k;
    self->graph->group[group].values[entry] = pl_fields_slot(&self->fields, what, group, entry);
}

static int64_t read_reference(reader *self, pl_group_id group, int bytes, const char *what)
{
    int64_t id = pl_fields_integer(&self->fields, bytes, what);
    int64_t index = pl_ids_find(&self->ids[group], id);
    if (index < 0)
        FAIL(self, "%s %" PRId64 " is not in the model", what, id);
    return index;
}

static int32_t read_lens_kind(reader *self)
{
    char name[48];
    int64_t kind = 0;
    if (self->fields.document->binary) {
        kind = pl_fields_integer(&self->fields, 4, "camera model");
        snprintf(name, sizeof name, "number %" PRId64, kind);
    } else {
        snprintf(name, sizeof name, "%.40s", pl_scan_word(&self->fields.scanner, "camera model"));
        while (kind < PL_COUNT(lenses) && strcasecmp(name, lenses[kind].name) != 0)
            kind++;
    }
    if (kind <= PL_OPENCV)
        return (int32_t)kind;
    FAIL(
        self,
        "camera model %s is not supported (those that are: SIMPLE_PINHOLE, PINHOLE, SIMPLE_RADIAL, "
        "RADIAL and OPENCV)",
        kind < PL_COUNT(lenses) ? lenses[kind].name : name);
    return 0;
}

static void read_camera(reader *self)
{
    int64_t lens = add_variable(self, PL_LENSES, 4, "camera id");
    PL_RESERVE(self->graph->lens_kind, self->kind_room, lens + 1);
    int32_t kind = self->graph->lens_kind[lens] = read_lens_kind(self);
    pl_fields_integer(&self->fields, 8, "camera's width");
    pl_fields_integer(&self->fields, 8, "camera's height");
    for (int k = 0; k < lenses[kind].size; k++)
        read_value(self, PL_LENSES, lens, k, "camera parameter");
    pl_fields_end_line(&self->fields, "camera's parameters");
}

static void read_keypoint(reader *self)
{
    PL_RESERVE(self->keypoints, self->keypoint_room, self->keypoint_count + 1);
    keypoint *key = &self->keypoints[self->keypoint_count++];
    key->pixel[0] = pl_fields_real(&self->fields, "2D point's x");
    key->pixel[1] = pl_fields_real(&self->fields, "2D point's y");
    key->point_id = pl_fields_integer(&self->fields, 8, "2D point's 3D point id");
    self->unclaimed += key->point_id != -1;
}

static void read_image(reader *self)
{
    int64_t image = add_variable(self, PL_POSES, 4, "image id");
    for (int k = 0; k < POSE_SIZE; k++)
        read_value(self, PL_POSES, image, pose_order[k], "image's pose");
    if (!pl_is_rotation(pl_variable(self->graph, PL_POSES, image) + 3))
        FAIL(self, "the quaternion is zero or huge, and so is no rotation");
    PL_RESERVE(self->graph->lens_index, self->lens_room, image + 1);
    self->graph->lens_index[image] = (int32_t)read_reference(self, PL_LENSES, 4, "camera id");
    pl_fields_skip_name(&self->fields);

    PL_RESERVE(self->first_keypoint, self->first_room, image + 2);
    self->first_keypoint[image] = self->keypoint_count;
    for (pl_list list = pl_fields_list(&self->fields, true); pl_fields_next(&self->fields, &list);)
        read_keypoint(self);
    self->first_keypoint[image + 1] = self->keypoint_count;
}

static void read_observation(reader *self, int64_t point)
{
    int64_t image = read_reference(self, PL_POSES, 4, "image id");
    int64_t index = pl_fields_integer(&self->fields, 4, "2D point index");
    if (self->graph->factors == PL_MAX_ENTRIES)
        FAIL(self, "a model is limited to %d observations", PL_MAX_ENTRIES);
    if (self->fields.scanner.failed)
        return;
    int64_t first = self->first_keypoint[image], id = self->ids[PL_POINTS].items[point].id;
    if (index < 0 || index >= self->first_keypoint[image + 1] - first ||
        self->keypoints[first + index].point_id != id) {
        FAIL(self,
             "the track of point %" PRId64 " names 2D point %" PRId64
             ", which that image lacks or gives to another point, or names it twice",
             id, index);
        return;
    }
    keypoint *key = &self->keypoints[first + index];
    key->point_id = -1;
    self->unclaimed--;
    int64_t k = pl_append_factor(self->graph, &self->factor_room);
    self->graph->first[k] = (int32_t)image;
    self->graph->second[k] = (int32_t)point;
    memcpy(self->graph->measurements + PL_PIXEL_SIZE * k, key->pixel, sizeof key->pixel);
}

static void read_point(reader *self)
{
    int64_t point = add_variable(self, PL_POINTS, 8, "point id");
    for (int k = 0; k < PL_POINT_SIZE; k++)
        read_value(self, PL_POINTS, point, k, "point's position");
    for (int k = 0; k < 3; k++)
        pl_fields_integer(&self->fields, 1, "point's colour");
    pl_fields_slot(&self->fields, "point's error", PL_POINT_ERRORS, point);
    for (pl_list list = pl_fields_list(&self->fields, true); pl_fields_next(&self->fields, &list);)
        read_observation(self, point);
}

/* Newer models take an image's pose from its frame, so a result must be written there too. */
static void read_frame(reader *self)
{
    pl_fields *fields = &self->fields;
    int64_t id = pl_fields_integer(fields, 4, "frame id");
    pl_fields_integer(fields, 4, "rig id");
    for (int k = 0; k < POSE_SIZE; k++)
        pl_fields_slot(fields, "frame's pose", PL_POSES, pose_order[k]);
    if (pl_fields_integer(fields, 4, "frame's number of sensors") != 1)
        FAIL(self, "frame %" PRId64 " does not have exactly one sensor; rigs are not supported",
             id);
    if (fields->document->binary)
        pl_fields_integer(fields, 4, "sensor type");
    else
        pl_scan_word(&fields->scanner, "sensor type");
    pl_fields_integer(fields, 4, "sensor id");
    int64_t image = read_reference(self, PL_POSES, 8, "image id");
    pl_fields_end_line(fields, "frame's sensor");

    pl_slot *slots = fields->document->slots + fields->document->slot_count - POSE_SIZE;
    for (int k = 0; k < POSE_SIZE && !fields->scanner.failed; k++) {
        slots[k].entry += POSE_SIZE * image;
        double value = self->graph->group[PL_POSES].values[slots[k].entry];
        if (fabs(value - slots[k].value) > FRAME_SLACK * (1 + fabs(value)))
            FAIL(self,
                 "frame %" PRId64 " and its image have different poses; rigs are not supported",
                 id);
    }
}

static const struct part {
    void (*read)(reader *self); /* one record; NULL for a file that is only kept, as bytes */
    pl_group_id group;          /* PL_GROUPS for a file without variables of its own */
} parts[PL_MODEL_FILES] = {
    [PL_CAMERAS_FILE] = {read_camera, PL_LENSES}, [PL_IMAGES_FILE] = {read_image, PL_POSES},
    [PL_POINTS_FILE] = {read_point, PL_POINTS},   [PL_FRAMES_FILE] = {read_frame, PL_GROUPS},
    [PL_RIGS_FILE] = {NULL, PL_GROUPS},
};

static void read_records(reader *self, const struct part *part)
{
    pl_list list = pl_fields_list(&self->fields, false);
    while (pl_fields_next(&self->fields, &list))
        part->read(self);
    const pl_id *repeated = part->group == PL_GROUPS ? NULL : pl_ids_sort(&self->ids[part->group]);
    if (repeated)
        pl_fields_fail(&self->fields, repeated->place, "id %" PRId64 " is used twice",
                       repeated->id);
    if (part->group == PL_POINTS && self->unclaimed != 0)
        FAIL(self,
             "the images have %" PRId64
             " observations that no track lists; the file may be cut off",
             self->unclaimed);
}

static bool read_part(reader *self, const pl_model_files *files, pl_model_file which,
                      pl_problem *problem, pl_error *error)
{
    const struct part *part = &parts[which];
    pl_document *document = &problem->documents[problem->document_count++];
    document->name = pl_model_file_name(which, files->binary);
    document->binary = !part->read || files->binary;
    pl_fields_open(&self->fields, files->paths[which], document, error);
    if (part->read)
        read_records(self, part);
    else
        self->fields.offset = document->size;
    return pl_fields_close(&self->fields);
}

static pl_problem *read_model(const pl_model_files *files, pl_error *error)
{
    pl_problem *problem = PL_NEW(pl_problem, 1);
    problem->kind = PL_GRAPH;
    problem->graph.model = PL_COLMAP_SCENE;
    reader self = {.graph = &problem->graph};
    bool ok = true;
    for (pl_model_file which = 0; which < PL_MODEL_FILES && ok; which++)
        ok = !files->paths[which] || read_part(&self, files, which, problem, error);
    for (pl_group_id g = 0; g < PL_GROUPS; g++)
        free(self.ids[g].items);
    free(self.keypoints);
    free(self.first_keypoint);
    if (ok)
        return problem;
    pl_problem_destroy(problem);
    return NULL;
}

bool pl_read_colmap(const char *path, pl_problem **problem, pl_error *error)
{
    pl_model_files files;
    if (!pl_find_model(path, &files))
        return false;
    *problem = read_model(&files, error);
    pl_model_files_free(&files);
    return true;
}
