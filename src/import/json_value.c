#include "import/json_value.h"

#include "trace/nomalloc/event.h"
#include "util/memory.h"

struct json_items json_items_of(struct str container)
{
	bool has_items = container.size && (*container.data == '{' || *container.data == '[');
	container = has_items ? container : STR("");
	return (struct json_items){ .at = container.data, .end = container.data + container.size };
}

bool json_items_next(struct json_items *items)
{
	struct json_member member;
	if (!json_next_member(&items->at, items->end, &member) || member.value_end > items->end)
		return false;
	bool has_key = member.key && *member.key == '"';
	items->key = has_key ? (struct str){ member.key + 1,
					     (size_t)(member.key_end - member.key - 2) } :
			       STR("");
	items->value = (struct str){ member.value, (size_t)(member.value_end - member.value) };
	return true;
}

void json_value_members(struct str object, const char *const *keys, size_t count, struct str *ret)
{
	size_t missing = count;
	for (size_t i = 0; i < count; i++)
		ret[i] = STR("");
	for (struct json_items items = json_items_of(object); missing && json_items_next(&items);) {
		for (size_t i = 0; i < count; i++) {
			if (!ret[i].size && str_equal(items.key, str_from(keys[i]))) {
				ret[i] = items.value;
				missing--;
			}
		}
	}
}

struct str json_value_member(struct str object, const char *key)
{
	struct str value;
	json_value_members(object, &key, 1, &value);
	return value;
}

char *json_value_text(struct str value, size_t *ret_size)
{
	char *text = allocate(value.size + 1, 1);
	bool repaired;
	*ret_size = value.size;
	if (value.size >= 2 && *value.data == '"')
		*ret_size = json_unescape(value.data + 1, value.size - 2, text, &repaired);
	else
		memcpy(text, value.data, value.size);
	return text;
}

uint32_t json_value_string(struct catalog *catalog, struct str value)
{
	size_t size;
	AUTO_FREE char *text = json_value_text(value, &size);
	return lvr_catalog_add_string(catalog, (struct str){ text, size });
}

bool json_value_number(struct str value, int scale, int64_t *ret)
{
	bool quoted = value.size >= 2 && *value.data == '"', rounded = false;
	return value.size &&
	       json_decimal(value.data + quoted, value.data + value.size - quoted, scale, ret,
			    &rounded) &&
	       *ret >= -TIME_MAX && *ret <= TIME_MAX;
}

int64_t json_value_integer(struct str value, int64_t otherwise)
{
	int64_t number;
	return json_value_number(value, 0, &number) ? number : otherwise;
}
