/* The execution provider of one session: it registers the kernels and claims nodes for them. */
#ifndef PLUGIN_PROVIDER_H
#define PLUGIN_PROVIDER_H

#include "ort.h"

OrtStatus *provider_create(const OrtSessionOptions *options, const OrtLogger *logger,
                           OrtEp **created);
void provider_destroy(OrtEp *base);

#endif
