---@meta warplog.text_set

--- Makes an empty set of texts.
---@return fun(text: string): boolean add tells whether the text is new
return function() end
