#include "import/chrome_profiles.h"

#include "import/json_value.h"

struct chrome_profiles *chrome_profiles_of(struct store *store)
{
	if (!store->profiles)
		store->profiles = allocate(1, sizeof(*store->profiles));
	return store->profiles;
}

bool chrome_profiles_add_object(struct store *store, struct str object)
{
	return v8_add_object(store, object) || (json_value_member(object, "stackFrames").size &&
						frame_samples_add_object(store, object));
}

void chrome_profiles_finish(struct store *store)
{
	struct chrome_profiles *profiles = store->profiles;
	if (!profiles)
		return;
	v8_finish(store);
	frame_samples_finish(store);
	lvr_map_deinit(&profiles->own.stacks);
	lvr_map_deinit(&profiles->own.tracks);
	lvr_intern_deinit(&profiles->own.claimed);
	free(profiles);
	store->profiles = NULL;
}
