/* A copy of a graph's structure that can be walked without statuses. */
#ifndef PLUGIN_GRAPH_H
#define PLUGIN_GRAPH_H

#include "ort.h"

typedef struct node node_t;

typedef struct {
    const OrtValueInfo *handle;
    tensor_info_t info;
    bool is_initializer; /* and constant */
    bool is_graph_output;
    bool is_used_by_subgraph; /* of an If, Loop or Scan, which is not among its consumers */
    node_t *producer;         /* NULL for what enters the graph */
    node_t **consumers;
    size_t consumer_count;
} value_t;

struct node {
    const OrtNode *handle;
    const char *op;
    value_t **inputs, **outputs; /* an optional one that is absent is NULL */
    size_t input_count, output_count;
    unsigned regions; /* see regions.h */
    node_t *next_to_visit;
    bool is_candidate;     /* prim supports it, and claiming it conflicts with nothing */
    bool is_inside_chain;  /* in a chain, and not its root; see chain.h */
    node_t *next_in_chain; /* a list that starts at the root */
};

typedef struct {
    node_t *nodes; /* producers first */
    size_t node_count;
    /* The storage that the nodes point into. */
    value_t *values, **ports;
    node_t **consumers;
} graph_t;

/* graph starts zeroed, and is released even after a failure. */
OrtStatus *graph_read(graph_t *graph, const OrtGraph *handle);
void graph_release(graph_t *graph);

/* ops: names with spaces between them. Each of these is false for NULL. */
bool is_op(const node_t *node, const char *ops);
bool comes_from(const value_t *value, const char *ops);
bool goes_to(const value_t *value, const char *ops);
/* The same, for any of a node's inputs or outputs. */
bool follows(const node_t *node, const char *ops);
bool precedes(const node_t *node, const char *ops);

/* Reads an attribute of type INT or INTS. Returns how many it has; 0 when absent or too long. */
size_t read_integers(const node_t *node, const char *name, OrtOpAttrType type, int64_t *values,
                     size_t capacity);
/* The attribute of type INT, or `absent`. */
int64_t read_integer(const node_t *node, const char *name, int64_t absent);
/* Whether the value is a constant that holds exactly one integer. */
bool read_single_integer(const value_t *value, int64_t *integer);

#endif
